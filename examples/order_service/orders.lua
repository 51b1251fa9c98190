-- A load for wrk: each request settles one of 10,000 orders.
function request()
  return wrk.format('POST', '/orders/' .. math.random(10000), nil, '')
end
