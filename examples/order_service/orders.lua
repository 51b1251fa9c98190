-- A load for wrk: each request settles one of 10,000 orders.
--   wrk -t1 -c32 -d10s --latency -s examples/order_service/orders.lua http://127.0.0.1:PORT
function request()
  return wrk.format('POST', '/orders/' .. math.random(10000), nil, '')
end
