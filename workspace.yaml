load_from:
  - python_module:
      module_name: groundkit_dagster.definitions
      location_name: groundkit
