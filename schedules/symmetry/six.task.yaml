version: 1
name: symmetry_6
description: Whether 6 bits are a palindrome, as in Rumelhart, Hinton and Williams (1986).
reference: palindrome.rung
parameters: {n: 6}
inputs: {integers: [0, 1]}
tolerance: 0
