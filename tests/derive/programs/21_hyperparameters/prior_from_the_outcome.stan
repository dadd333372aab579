// outcomes: y 5
// oracle adds: target += normal_lpdf(m | 0.54, 2 * sqrt(1.083)) - normal_lpdf(m | mean(y), 2 * sd(y));
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real m;
}
model {
  s ~ exponential(1);  // prior
  m ~ normal(mean(y), 2 * sd(y));  // prior; no prior draws: y
  y ~ normal(m, s);
}
