# So many imputations of a CSV by mice's defaults, and a pooled regression; prints CPU seconds.
suppressMessages(library(mice))
given <- commandArgs(trailingOnly = TRUE)
table <- read.csv(given[1], stringsAsFactors = TRUE)
time <- system.time({
  drawn <- suppressWarnings(mice(table, m = as.integer(given[3]), seed = 0, printFlag = FALSE))
  pool(lapply(complete(drawn, "all"), function(part) lm(as.formula(given[2]), part)))
})
cat(time[["user.self"]] + time[["sys.self"]])
