// drawn by: mcmc
data {
  int<lower=0> N;
}
parameters {
  vector[N] m;
}
model {
  target += -0.5 * dot_self(m[2:N] - m[1:(N - 1)]);
  sum(m) ~ normal(0, 0.2 * N);
}
