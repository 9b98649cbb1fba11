# Before the transform.
name: raw_gate
config_version: 1.0
class_name: Checkpoint
validations:
  - expectation_suite_name: raw_capital_suite
    batch_request:
      datasource_name: corep_postgres
      data_asset_name: capital_instruments
  - expectation_suite_name: raw_rwa_suite
    batch_request:
      datasource_name: corep_postgres
      data_asset_name: rwa_exposures
  - expectation_suite_name: raw_liquidity_suite
    batch_request:
      datasource_name: corep_postgres
      data_asset_name: liquidity_assets
  - expectation_suite_name: raw_outflows_suite
    batch_request:
      datasource_name: corep_postgres
      data_asset_name: liquidity_outflows
action_list:
  - name: store_validation_result
    action:
      class_name: StoreValidationResultAction
