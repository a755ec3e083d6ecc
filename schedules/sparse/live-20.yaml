version: 1
schedule: live-20.ir
description: >-
  Made by: rung optimise live.rung -p reach=2 -p slack=3 -p pairs=1 -p second_pairs=-1 -p triples=0
  --steps 10000000 --chains 1 -o live-20.ir
task: sparse_parity
band: 20%
authors: [the rung project]
