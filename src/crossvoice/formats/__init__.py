"""Model, gallery and recipe files. Each is read to plain data, migrated if it is old, and then built into objects."""
