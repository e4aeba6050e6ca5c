- id: cudalint
  name: cudalint
  description: Find CUDA synchronization bugs.
  entry: cudalint --force-exclude --affected
  language: python
  types_or: [python, jupyter, markdown, rst]
  require_serial: true
- id: cudalint-fix
  name: cudalint --fix
  description: Find CUDA synchronization bugs, and apply the safe fixes.
  entry: cudalint --force-exclude --affected --fix
  language: python
  types_or: [python, jupyter, markdown, rst]
  require_serial: true
