"""The long runs that ./dev release adds to chaos."""
