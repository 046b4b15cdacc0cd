repo:
  namespace: polykos
  api: v2.2
