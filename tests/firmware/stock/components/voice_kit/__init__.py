"""Declares the one option of the Voice Preview Edition's external component that Earshot sets."""

import esphome.config_validation as cv

CONFIG_SCHEMA = cv.Schema(
    {cv.Optional("channel_1_stage"): cv.one_of("NONE", "AEC", "IC", "NS", "AGC")}
)
