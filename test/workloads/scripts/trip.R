per_km <- c(car = 1.35, van = 1.9, bike = 0.6)[[json$vehicle]]
hour <- as.integer(substr(json$pickup$at, 12, 13))
band <- if (hour >= 22 || hour < 6) "night" else "day"
fare <- 2.5 + per_km * json$km + 0.3 * json$minutes
if (band == "night") fare <- fare * 1.25
fare <- fare + sum(unlist(json$tolls))
if (!is.null(json$coupon) && startsWith(json$coupon, "SPRING")) fare <- fare * 0.9
output <- list(paste(json$pickup$zone, band, sep = "-"), fare, fare / json$passengers)
