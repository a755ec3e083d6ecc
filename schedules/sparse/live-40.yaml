version: 1
schedule: parity.rung
parameters: { n: 32, k: 5, m: 18, exchanges: 95 }
task: sparse_parity
band: 40%
authors: [the rung project]
