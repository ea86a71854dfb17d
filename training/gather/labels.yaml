# Model-labelled, and not checked by ear. For each of Earshot's labels, the names that the sets'
# makers use for it. Any other name is `other`.
labels:
  alarm: [clock_alarm]
  breathing: [breathing, snoring]
  cough: [cough, coughing, sneeze, sneezing]
  distress: [femalecry, femalescream, malescream]
  door: [cupboard, door_wood_creaks, doorclapping, dooropening, drawer]
  drip: [water_drops]
  dryer_or_shaver: [electricalshaver, hairdryer]
  fall: [fall]
  footsteps: [footsteps]
  glass_break: [glass_breaking, glassbreaking]
  handling: [book, can_opening, cutlery, dishes, keys, paper, plates]
  knock: [door_wood_knock]
  machine: [air_conditioner, blender, dishwasher, fridge, juicer, microwave, stove_fan,
            vacuum_cleaner, washing_machine]
  music: [street_music]
  speech: [speech]
  splash: [clean_dishes, pouring_water, urination]
  tap: [water, water_flowing]
  toilet_flush: [toilet_flush]
  tooth_brushing: [brushing_teeth]
# By label or by the makers' name, the other sounds that may well be in such a clip.
maybe:
  breathing: cough
  cough: breathing
  distress: speech help breathing
  door: knock handling
  drip: tap splash
  dryer_or_shaver: machine
  fall: handling footsteps
  footsteps: handling door
  glass_break: handling
  handling: knock glass_break
  knock: door handling
  machine: dryer_or_shaver handling tap splash
  music: speech
  splash: tap drip handling toilet_flush
  tap: shower splash drip
  toilet_flush: tap splash drip
  tooth_brushing: tap splash
  baby_cry: speech breathing cough
  babycry: speech breathing cough
  children_playing: speech footsteps
  laugh: speech breathing cough
  laughing: speech breathing cough
  non_fall: handling knock footsteps door speech
  rain: shower tap drip splash
  siren: alarm
  yawn: breathing speech
