"""The files in which trackers and labelling tools write their boxes."""
