version: 1
schedule: live-40.ir
description: >-
  Made by: rung optimise live.rung -p reach=3 -p slack=3 -p pairs=6 -p second_pairs=-1 -p triples=0
  --steps 10000000 --chains 1 -o live-40.ir
task: sparse_parity
band: 40%
authors: [the rung project]
