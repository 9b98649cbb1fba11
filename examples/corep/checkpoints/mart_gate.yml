# Before the filing.
name: mart_gate
config_version: 1.0
class_name: Checkpoint
validations:
  - expectation_suite_name: mart_corep_suite
    batch_request:
      datasource_name: corep_postgres
      data_asset_name: corep_c0300
action_list:
  - name: store_validation_result
    action:
      class_name: StoreValidationResultAction
