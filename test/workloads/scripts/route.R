lat <- unlist(json$lat) * pi / 180
lon <- unlist(json$lon) * pi / 180
chord <- sin(diff(lat) / 2)^2 + cos(lat[-1]) * cos(lat[-length(lat)]) * sin(diff(lon) / 2)^2
legs <- 12742 * asin(sqrt(chord))
return(list(km = sum(legs), longest = max(legs)))
