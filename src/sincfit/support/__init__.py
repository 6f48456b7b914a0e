"""What every subject needs: errors, safe writes and model files."""
