"""Make a folder of speech to train on: synthetic calls for help, and harmless talk."""
