"""What every part agrees on: stage declarations, settings, column names and errors."""
