// drawn by: mcmc
data {
  int<lower=1> K;
}
parameters {
  simplex[K] shares;
}
model {
  shares ~ beta(3, 2);
}
