data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  vector[K] slopes;  // no prior draws: slopes[3]
}
model {
  slopes[1:J] ~ normal(0, 1);
}
