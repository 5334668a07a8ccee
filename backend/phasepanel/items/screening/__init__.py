"""Looking for faces, rooms and names in the stimuli before any participant gets them."""
