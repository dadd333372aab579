// The model of effect.stan with mu fixed at zero.
data {
  int<lower=0> N;
  vector[N] y;
}
model {
  y ~ normal(0, 1);
}
