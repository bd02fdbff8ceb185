# Keeps videos and results in an S3 bucket, so that workers can run on other machines.
#
#   docker compose -f docker-compose.yml -f docker-compose.s3.yml up
#
# On another machine, set KEYTRACK_REDIS to a Redis that all of them reach, and add: --no-deps worker

x-s3: &s3
  environment:
    KEYTRACK_STORAGE: ${KEYTRACK_STORAGE:?give the bucket as s3://bucket/prefix}
    KEYTRACK_REDIS: ${KEYTRACK_REDIS:-redis://redis:6379}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?give the bucket's credentials}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?give the bucket's credentials}
    AWS_DEFAULT_REGION: ${AWS_DEFAULT_REGION:-us-east-1}
    # Passed on if it is set, for a server other than Amazon's.
    AWS_ENDPOINT_URL:
  # /data is then only scratch space, and each container has its own.
  volumes: !reset []

services:
  api: *s3
  worker: *s3
