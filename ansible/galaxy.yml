namespace: stackfleet
name: aws
version: 0.1.0
readme: README.md
description: An idempotent module for AWS CloudFormation StackSets, with true check and diff modes
authors:
  - The stackfleet contributors
license:
  - Apache-2.0
tags:
  - aws
  - cloud
  - cloudformation
build_ignore:
  - "*.tar.gz"
  - "*__pycache__*"
  - .mypy_cache
  - .ruff_cache
