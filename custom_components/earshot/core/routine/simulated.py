"""What each set of sensors gave in simulation, beside a microphone. See docs/measurements.md."""

RESULTS = {
    # Sensors: false alerts a month, and per cent of collapses missed.
    "": (65.4, 17),
    "light": (33.8, 14),
    "light co2": (26.2, 18),
    "light motion door": (23.0, 15),
    "light presence": (19.4, 11),
    "light presence motion_elsewhere": (13.9, 11),
    "light presence motion_elsewhere co2 motion door": (14.5, 6),
}
