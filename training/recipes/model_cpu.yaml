# Continue an earlier model for about an hour on two CPU cores. Give --start and --teacher_model.
version: "5"
leave_out: [sisfall, bathnet, wake-words]
superseded: [esc50-8bit]
whisper: hf://openai/whisper-tiny/model.safetensors
teacher_commit: 315c8bf
segment_count: 9000
encoder_segment_count: 1600
batch_size: 24
learning_rate: 0.001
loss_weights: {features: 15, soft_targets: 2}
schedule: {run: runs/model, steps: 2400, save_every: 250}
