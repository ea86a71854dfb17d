# A detector to teach a model with: every class, all labels, and the default method.
scenes: {strong: 7000, weak: 0, unlabelled: 1500, test: 720}
shape:
  seconds: 5
  mels: 48
  window: 1024
  hop: 1024
  filters: [16, 32, 48, 64, 96]
  recurrent: 96
  layers: 1
  dropout: 0.2
batch: {strong: 20, weak: 0, unlabelled: 4}
averaging: 0.99
learning_rate: 0.003
schedule: {run: runs/teacher, steps: 2500}
