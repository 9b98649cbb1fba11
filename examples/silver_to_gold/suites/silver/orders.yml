table: silver.orders
owner: sales-data
contract_version: "1.0"
expectations:
  - type: expect_table_row_count_to_be_between
    kwargs: {min_value: 1000, max_value: 5000}
  - type: expect_column_values_to_not_be_null
    kwargs: {column: order_id}
  - type: expect_column_values_to_be_in_set
    kwargs: {column: state, value_set: [placed, paid, shipped, returned]}
  - type: expect_column_to_be_fresh
    kwargs: {column: loaded_at, max_age: 24 hours}
  - type: expect_column_values_to_exist_in_table
    kwargs: {column: customer_id, other_table: silver.customers, other_column: customer_id}
  - type: expect_column_values_to_exist_in_table
    kwargs: {column_list: [market, sku], other_table: silver.products, other_column_list: [market, sku]}
