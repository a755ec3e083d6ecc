version: 1
schedule: centroid.rung
task: mnist_episodic
band: 50%
authors: [the rung project]
