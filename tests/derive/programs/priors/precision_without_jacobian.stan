// drawn by: mcmc
parameters {
  real<lower=0> m;
}
transformed parameters {
  real precision = inv(square(m));
}
model {
  precision ~ gamma(3, 2);
}
