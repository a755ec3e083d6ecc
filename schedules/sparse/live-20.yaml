version: 1
schedule: parity.rung
parameters: { n: 32, k: 5, m: 18, exchanges: 45 }
task: sparse_parity
band: 20%
authors: [the rung project]
