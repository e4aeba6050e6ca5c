- id: cudalint
  name: cudalint
  description: Find CUDA synchronization bugs.
  entry: cudalint --force-exclude
  language: python
  types_or: [python, jupyter, markdown, rst]
  require_serial: true
- id: cudalint-fix
  name: cudalint --fix
  description: Find CUDA synchronization bugs, and apply the safe fixes.
  entry: cudalint --force-exclude --fix
  language: python
  types_or: [python, jupyter, markdown, rst]
  require_serial: true
