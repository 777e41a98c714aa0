"""The hooks with which a PyInstaller app can check its machine. PyInstaller finds them itself."""
