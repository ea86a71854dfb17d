# A model from random weights, for one GPU with 24 GB or more. docs/model.md gives the command.
version: "5"
leave_out: [sisfall, bathnet, wake-words]
superseded: [esc50-8bit]
whisper: hf://openai/whisper-base/model.safetensors
teacher_commit: 315c8bf
segment_count: 100000
batch_size: 192
assistant: {steps: 12000, loss_weights: {features: 60}}
schedule: {run: runs/model, steps: 12000, save_every: 1000}
