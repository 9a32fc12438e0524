column <- function(name) sapply(json$lines, function(line) line[[name]])
lines <- data.frame(group = factor(column("group")), qty = column("qty"), cents = column("cents"))
output$r2 <- summary(lm(cents ~ qty + group, lines))$r.squared
output$p <- cor.test(lines$qty, lines$cents)$p.value
