"""Files, on this machine or in S3, and writing them safely."""
