# What every service has. Each folder beside this one makes its own copy.
resources: [service.yaml]
