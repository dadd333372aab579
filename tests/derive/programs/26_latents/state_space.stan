// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0> phi;
  vector[N] level;
}
model {
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  level[1] ~ normal(0, 2);
  level[2:N] ~ normal(level[1:(N - 1)], phi);
  y ~ normal(level, s);
}
