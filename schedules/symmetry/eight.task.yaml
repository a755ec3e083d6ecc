version: 1
name: symmetry_8
description: Whether 8 bits are a palindrome, as in Rumelhart, Hinton and Williams (1986).
reference: palindrome.rung
parameters: {n: 8}
inputs: {integers: [0, 1]}
tolerance: 0
