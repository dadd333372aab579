data {
  int<lower=0> N;
}
parameters {
  vector[N] level;  // no prior draws: level
}
model {
  for (i in 2:N) level[i] ~ normal(level[i - 1], 1);
}
