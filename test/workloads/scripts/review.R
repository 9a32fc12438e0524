counts <- table(strsplit(tolower(json$text), "[^a-z]+")[[1]])
output$distinct <- length(counts)
output$top <- names(counts)[order(-counts, names(counts))][1:3]
output$author <- sub("^(.).*@", "\\1***@", json$author)
