config_version: 3.0

fluent_datasources:
  corep_postgres:
    type: postgres
    connection_string: ${COREP_GX_DB_URL}
    assets:
      capital_instruments:
        type: table
        schema_name: raw
        table_name: capital_instruments
      rwa_exposures:
        type: table
        schema_name: raw
        table_name: rwa_exposures
      liquidity_assets:
        type: table
        schema_name: raw
        table_name: liquidity_assets
      liquidity_outflows:
        type: table
        schema_name: raw
        table_name: liquidity_outflows
      corep_c0300:
        type: table
        schema_name: mart
        table_name: corep_c0300

stores:
  expectations_store:
    class_name: ExpectationsStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      base_directory: expectations/
  checkpoint_store:
    class_name: CheckpointStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      base_directory: checkpoints/
  validations_store:
    class_name: ValidationsStore
    store_backend:
      class_name: TupleFilesystemStoreBackend
      base_directory: uncommitted/validations/
  evaluation_parameter_store:
    class_name: EvaluationParameterStore

expectations_store_name: expectations_store
checkpoint_store_name: checkpoint_store
validations_store_name: validations_store
evaluation_parameter_store_name: evaluation_parameter_store

data_docs_sites: {}
anonymous_usage_statistics:
  enabled: false
