# The shipped classifier. It continues from the one before, and keeps that one's occupancy weights.
room_count: 64
occupancy_home_counts: []
home_count: 900
warm_start: true
learning_rate: 0.001
epochs: 5
threshold: 0.5
