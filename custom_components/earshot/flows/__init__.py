"""The parts that `config_flow.py` builds its forms from."""
