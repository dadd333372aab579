data {
  int<lower=1> K;
}
parameters {
  ordered[K] levels;  // no prior draws: levels
}
model {
}
