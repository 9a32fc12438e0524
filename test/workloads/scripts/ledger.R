cleared <- Filter(function(entry) entry$cleared, json$entries)
cents <- vapply(cleared, function(entry) entry$cents, 0)
accounts <- vapply(cleared, function(entry) entry$account, "")
output$balances <- as.list(tapply(cents, accounts, sum))
output$large <- lapply(cleared[abs(cents) > 80000], function(entry) {
  list(day = entry$day, memo = toupper(entry$memo), euros = entry$cents / 100)
})
