table: mart.rides
owner: rides-analytics
expectations:
  - type: expect_column_values_to_not_be_null
    kwargs: {column: fare, row_condition: status = 'completed', condition_parser: sql}
  - type: expect_column_values_to_exist_in_table
    kwargs:
      column: driver_id
      other_table: mart.drivers
      other_column: driver_id
      warn_if: "> 0"
      error_if: "> 50"
    notes: New drivers reach the mart a little after their first rides.
