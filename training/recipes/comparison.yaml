# The comparison, at a size for two CPU cores. Most labels are hidden.
classes: [toilet_flush, splash, footsteps, door, handling, speech, help, cough, fall, alarm]
scenes: {strong: 3000, weak: 1500, unlabelled: 4500, test: 720, hide: true}
shape:
  seconds: 5
  mels: 32
  window: 1024
  hop: 1024
  filters: [8, 16, 32, 32, 48]
  recurrent: 48
  layers: 1
  dropout: 0.2
batch: {strong: 8, weak: 4, unlabelled: 12}
# A short run needs a faster teacher and longer strides.
averaging: 0.99
learning_rate: 0.003
schedule: {run: runs/comparison, steps: 2000}
