"""Who was there, and when: scanning recordings, searching scans and watching streams."""
